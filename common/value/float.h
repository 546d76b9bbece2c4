/* Floating-point numbers that are narrower than a double. */
#pragma once

#include <stdint.h>

/* The double that prints as the float does: 0.1, and not 0.10000000149011612. */
double mr_float_widen(float value);
float mr_float_of_half(uint16_t bits);
