#error "an OpDef is for the host"
