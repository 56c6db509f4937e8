// Two goroutines: one works in a leaf that has no frame, the other keeps the collector busy.
package main

import (
	"fmt"
	"time"
)

var kept [1 << 14][]*int

//go:noinline
func leaf(n int) (sum int) {
	for i := 0; i < n; i++ {
		sum += i * i
	}
	return
}

//go:noinline
func middle() int { return leaf(100000) + 1 }

//go:noinline
func allocate(end time.Time, done chan bool) {
	for i := 0; time.Now().Before(end); i++ {
		kept[i%len(kept)] = make([]*int, 64)
	}
	done <- true
}

func main() {
	end, done := time.Now().Add(500*time.Millisecond), make(chan bool)
	go allocate(end, done)
	for time.Now().Before(end) {
		middle()
	}
	<-done
	fmt.Println("done")
}
