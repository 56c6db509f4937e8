/* --sampler python: Python stacks read from outside, with no signal and no stop. */
#pragma once

#include "launcher/run/sampler.h"

extern const struct sampler python_sampler;
