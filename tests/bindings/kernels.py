"""The body of `Run` for each operator of operators.yaml."""

STUB = "  (void)args;\n  return NotImplemented();"
EACH = "for (int64_t i = 0; i < {}.size(); ++i)".format

BODIES = {
    "echo": """
        std::string text = std::to_string(args.lambda) + "|" + std::to_string(args.scale) + "|" +
                           std::to_string(args.flag) + "|" + args.NoneType + "|" + std::to_string(args.dtype) + "|";
        for (int64_t item : args.ints) text += std::to_string(item) + ",";
        text += "|";
        for (float item : args.floats) text += std::to_string(item) + ",";
        text += "|";
        for (const std::string& item : args.names) text += item + ",";
        text += "|";
        for (DataType item : args.types) text += std::to_string(item) + ",";
        text += "|";
        for (const auto& row : args.rows) {
          for (int64_t item : row) text += std::to_string(item) + ",";
          text += ";";
        }
        for (size_t i = 0; i < text.size(); ++i) args.text[i] = text[i];
        args.text.Resize({static_cast<int64_t>(text.size())});
    """,
    "gaps": f"""
        {EACH("args.x")} {{
          args.y[i] = args.x[i] + (args.tens ? 10 * args.tens[i] : 0) + (args.hundreds ? 100 * args.hundreds[i] : 0);
          args.negated[i] = -args.y[i];
        }}
    """,
    "sum": f"{EACH('args.y')} {{ args.y[i] = 0; for (const auto& x : args.xs) args.y[i] += x[i]; }}",
    "copies": f"for (const auto& y : args.ys) {EACH('y')} y[i] = args.x[i];",
    "lists": f"""
        for (size_t k = 0; k < args.first.size(); ++k) {{
          {EACH("args.first[k]")} args.doubled[k][i] = 2 * args.first[k][i];
        }}
        args.count[0] = static_cast<int32_t>(args.second.size());
    """,
    "scale": f"{EACH('args.x')} args.x[i] *= args.factor[i];",
    "scale_grad": f"""
        {EACH("args.x")} args.dx[i] = args.dy[i] * args.factor[i];
        {EACH("args.x")} args.dfactor[i] = args.dy[i] * args.x[i];
    """,
    "mixed": f"""
        for (size_t k = 0; k < args.xs.size(); ++k) {EACH("args.xs[k]")} args.ys[k][i] = args.xs[k][i] + 1;
    """,
    "shapes": "(void)args;",
    "tick": f"{EACH('args.counter')} args.before[i] = args.counter[i]++;",
    "convert": f"{EACH('args.x')} args.y[i] = args.x[i];",
    "iota": f"{EACH('args.y')} args.y[i] = i;",
}
# Of ascendc.yaml.
CALCULATIONS = {
    "doubles": """
    for (uint32_t k = 0; tile.offset == 0 && k < xs_list_.GetSize(); ++k) {
      uint64_t sizes[8];
      AscendC::TensorDesc<float> desc;
      desc.SetShapeAddr(sizes);
      xs_list_.GetDesc(desc, k);
      AscendC::GlobalTensor<float> x = desc.GetDataObj(), y;
      y.SetGlobalBuffer(ys_list_.GetDataPtr<float>(k));
      uint64_t count = desc.GetDim() != 3;  // a planted fault
      for (uint32_t axis = 0; axis < desc.GetDim(); ++axis) count *= desc.GetShape(axis);
      for (uint64_t i = 0; i < count; ++i) y.SetValue(i, 2 * x.GetValue(i));
    }""",
    "ramp": "AscendC::Duplicate(out.y, 7.0f, tile.count);",
    "head": "AscendC::Adds(out.copy, in.x, 0.0f, tile.count);"
    "if (tile.offset == 0) first_gm_.SetValue(0, x_gm_.GetValue(0)), msopgen::ReportShape(shape_out_gm_, 0, 1);",
}


def fill_in(project, stem, body):
    source = project / f"cpukernel/impl/{stem}_kernel.cc"
    assert STUB in source.read_text()
    source.write_text(source.read_text().replace(STUB, f"{body}\n  return Ok();"))
