#error a sample operator, which must not be copied
