package match

import (
	"math"
	"strings"
)

// Nearest returns the known word with the fewest typos from word. Case is
// ignored, and the first of equals wins.
func Nearest(word string, known []string) (nearest string, distance int) {
	distance = math.MaxInt
	for _, candidate := range known {
		if d := typos([]rune(strings.ToLower(word)), []rune(candidate)); d < distance {
			nearest, distance = candidate, d
		}
	}
	return nearest, distance
}

// typos counts the insertions, deletions, changes and swaps between a and b.
func typos(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
