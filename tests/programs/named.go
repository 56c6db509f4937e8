// Go names, some of which look like a C compiler's suffixes.
package main

type grid struct{ cell int }

//go:noinline
func (g *grid) fill() {
	g.cell++ // hot line
}

//go:noinline
func cold(g *grid) {
	g.fill()
}

func main() {
	cold(&grid{})
}
