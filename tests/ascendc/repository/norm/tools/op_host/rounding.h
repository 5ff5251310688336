struct Rounding {
  static long Up(long count);
};
