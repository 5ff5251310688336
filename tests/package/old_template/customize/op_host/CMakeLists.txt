aux_source_directory(. ops_srcs)
opbuild(${ops_srcs})
