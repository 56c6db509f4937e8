// All the work is done in C, which runs on another stack than its Go callers.
package main

// __attribute__((noipa)) long work_in_c(long n) { volatile long sum = 0; while (n--) sum += n; return sum; }
import "C"

//go:noinline
func callC() { C.work_in_c(400000000) }

func main() { callC() }
