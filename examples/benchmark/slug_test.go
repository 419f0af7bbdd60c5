package slug

import "testing"

func TestSlug(t *testing.T) {
	for title, want := range map[string]string{
		"Hello, World!":    "hello-world",
		"  10 Ways -- Up ": "10-ways-up",
		"Über Öl":          "über-öl",
		"":                 "",
	} {
		if got := Slug(title); got != want {
			t.Errorf("Slug(%q) = %q, want %q", title, got, want)
		}
	}
}

const title = "The Quick Brown Fox, and How It Jumped Over the Lazy Dog"

func BenchmarkSlug(b *testing.B) {
	for b.Loop() {
		Slug(title)
	}
}
