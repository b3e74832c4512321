# Builds a project whose makefile was written for common.mk of NVIDIA's GPU Computing SDK, which toolkits no
# longer include. The result is written into the project's own folder, and each object beside its source.
#
# Written by `kernfit port`. This file is yours to change, and carries no licence terms.

CUDA_INSTALL_PATH ?= /usr/local/cuda
NVCC ?= $(CUDA_INSTALL_PATH)/bin/nvcc
TARGET := $(strip $(or $(strip $(STATIC_LIB)),$(EXECUTABLE)))

# Today's targets have all that sm_10 to sm_30 had, so these files need no flags of their own.
CUFILES += $(foreach sm,10 11 12 13 20 21 30,$(CUFILES_sm_$(sm)))
OBJECTS := $(patsubst %,$(SRCDIR)%.o,$(sort $(CUFILES) $(CCFILES) $(CFILES)))
MODULES := $(patsubst %.cu,data/%.ptx,$(PTXFILES))

COMMONFLAGS += -I. $(INCLUDES) -DUNIX $(if $(filter 1,$(dbg)),-g -D_DEBUG,-O2)
HOST_FLAGS = $(COMMONFLAGS) -I$(CUDA_INSTALL_PATH)/include -fno-strict-aliasing
NVCCFLAGS += $(if $(filter 1,$(fastmath)),-use_fast_math) $(if $(maxregisters),-maxrregcount $(maxregisters))
NVCCFLAGS += $(CUDACCFLAGS) $(COMMONFLAGS) -Xcompiler -fno-strict-aliasing

LIB += $(if $(filter 1,$(USEGLLIB)),-lGL -lGLU -lGLEW) $(if $(filter 1,$(USEGLUT)),-lglut)
LIB += $(if $(filter 1,$(USECUFFT)),-lcufft) $(if $(filter 1,$(USECUBLAS)),-lcublas)
LIB += $(if $(filter 1,$(USECURAND)),-lcurand) $(if $(filter 1,$(USECUSPARSE)),-lcusparse)
LIB += $(if $(filter 1,$(USEDRVAPI)),-lcuda) -L$(CUDA_INSTALL_PATH)/lib64 -lcudart

$(TARGET): $(OBJECTS) $(MODULES)
ifeq ($(strip $(STATIC_LIB)),)
	$(CXX) -o $@ $(OBJECTS) $(LINKFLAGS) $(LIB)
else
	$(AR) rcs $@ $(OBJECTS)
endif

.SUFFIXES:

%.cu.o: %.cu $(CU_DEPS)
	$(NVCC) $(NVCCFLAGS) -o $@ -c $<

%.cpp.o: %.cpp $(C_DEPS)
	$(CXX) $(CXXFLAGS) $(HOST_FLAGS) -o $@ -c $<

# The SDK compiled all of CCFILES as C++.
$(patsubst %,$(SRCDIR)%.o,$(filter %.c,$(CCFILES))): CC = $(CXX)

%.c.o: %.c $(C_DEPS)
	$(CC) $(CFLAGS) $(HOST_FLAGS) -o $@ -c $<

data/%.ptx: $(SRCDIR)%.cu $(CU_DEPS)
	@mkdir -p data
	$(NVCC) $(NVCCFLAGS) -o $@ -ptx $<

.PHONY: clean
clean:
	rm -f $(TARGET) $(OBJECTS) $(MODULES)
