// Package codec reads and writes the fields of binary records: loopproof's
// manifests and caches, and git's index.
package codec

import (
	"encoding/binary"
	"strings"
	"unsafe"
)

// OwnString turns data into a string without copying it, which would double the
// cost of reading a large record. Nothing may write to data afterwards.
func OwnString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// AppendString appends s after its length. Decoder.Text reads it back.
func AppendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// A Decoder reads the fields of a binary record. Past the end it yields zeros and
// sets Bad. It reads from a string so that names need no copying.
type Decoder struct {
	Rest string
	Bad  bool
}

// More reports whether anything is left to read.
func (d *Decoder) More() bool { return d.Rest != "" }

// Take reads the next n bytes.
func (d *Decoder) Take(n uint64) string {
	if n > uint64(len(d.Rest)) {
		d.Rest, d.Bad = "", true
		return ""
	}
	field := d.Rest[:n]
	d.Rest = d.Rest[n:]
	return field
}

// Byte reads one byte.
func (d *Decoder) Byte() byte {
	if field := d.Take(1); field != "" {
		return field[0]
	}
	return 0
}

// Uvarint reads what binary.AppendUvarint wrote.
func (d *Decoder) Uvarint() (n uint64) {
	for shift := 0; shift < 64; shift += 7 {
		b := d.Byte()
		n |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
	d.Rest, d.Bad = "", true
	return 0
}

// Uint32 reads four bytes, big-endian.
func (d *Decoder) Uint32() uint32 {
	if f := d.Take(4); f != "" {
		return uint32(f[0])<<24 | uint32(f[1])<<16 | uint32(f[2])<<8 | uint32(f[3])
	}
	return 0
}

// Uint64 reads eight bytes, big-endian.
func (d *Decoder) Uint64() uint64 { return uint64(d.Uint32())<<32 | uint64(d.Uint32()) }

// Text reads what AppendString wrote.
func (d *Decoder) Text() string {
	// Nearly every string is short, and a large cache holds hundreds of thousands.
	if s := d.Rest; s != "" && s[0] < 0x80 && int(s[0]) < len(s) {
		d.Rest = s[1+s[0]:]
		return s[1 : 1+s[0]]
	}
	return d.Take(d.Uvarint())
}

// CString reads up to and past a NUL.
func (d *Decoder) CString() string {
	field, rest, ok := strings.Cut(d.Rest, "\x00")
	d.Rest, d.Bad = rest, d.Bad || !ok
	return field
}
