// Package all is the registry of ecosystems. Adding one takes its folder, and a line here.
package all

import (
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/cpp"
	"loopproof/internal/ecosystem/deno"
	"loopproof/internal/ecosystem/elixir"
	"loopproof/internal/ecosystem/golang"
	"loopproof/internal/ecosystem/jvm"
	"loopproof/internal/ecosystem/node"
	"loopproof/internal/ecosystem/other"
	"loopproof/internal/ecosystem/php"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/ecosystem/prose"
	"loopproof/internal/ecosystem/python"
	"loopproof/internal/ecosystem/recipes"
	"loopproof/internal/ecosystem/ruby"
	"loopproof/internal/ecosystem/rust"
	"loopproof/internal/ecosystem/sh"
	"loopproof/internal/storage/toolfiles"
)

// Ecosystems are asked in this order. Task runners come first, since their files
// may be named like any other.
var Ecosystems = ecosystem.Registry{Members: []*ecosystem.Descriptor{
	&recipes.Descriptor,
	&golang.Descriptor,
	&node.Descriptor,
	&deno.Descriptor,
	&python.Descriptor,
	&rust.Descriptor,
	&ruby.Descriptor,
	&cpp.Descriptor,
	&jvm.Descriptor,
	&php.Descriptor,
	&elixir.Descriptor,
	&sh.Descriptor,
	&prose.Descriptor,
	&other.Descriptor,
}}

// Neither call does any work for an ordinary process.
func init() {
	// The store lies below the ecosystems, and cannot ask for their names.
	toolfiles.Provide(&Ecosystems)
	// Any executable that can prepare a probe, a test binary too, is also that probe's shims.
	probe.ServeShim(&Ecosystems)
}
