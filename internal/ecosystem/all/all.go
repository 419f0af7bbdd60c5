// Package all is the registry of ecosystems. Adding one takes its folder, and a line here.
package all

import (
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/cpp"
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
	"loopproof/internal/ecosystem/rust"
	"loopproof/internal/ecosystem/sh"
)

// Ecosystems are asked in this order. Task runners come first, since their files
// may be named like any other.
var Ecosystems = ecosystem.Registry{Members: []*ecosystem.Descriptor{
	&recipes.Descriptor,
	&golang.Descriptor,
	&node.Descriptor,
	&python.Descriptor,
	&rust.Descriptor,
	&cpp.Descriptor,
	&jvm.Descriptor,
	&php.Descriptor,
	&elixir.Descriptor,
	&sh.Descriptor,
	&prose.Descriptor,
	&other.Descriptor,
}}

// Serving here lets every executable that can prepare a probe, test binaries
// included, be that probe's shims. For any other process it compares a few names.
func init() { probe.ServeShim(&Ecosystems) }
