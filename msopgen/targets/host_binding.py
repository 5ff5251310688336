from msopgen.targets.base import Target

TARGET = Target()
