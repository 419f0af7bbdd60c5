package tree

import (
	"encoding/binary"
	"strings"
	"unsafe"
)

// ownString takes over bytes that nothing will write to again. A copy would
// double the cost of reading a large record.
func ownString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// decoder reads the fields of a binary record. Past the end it yields zeros and
// sets bad. It reads from a string so that names need no copying.
type decoder struct {
	rest string
	bad  bool
}

func (d *decoder) more() bool { return d.rest != "" }

func (d *decoder) take(n uint64) string {
	if n > uint64(len(d.rest)) {
		d.rest, d.bad = "", true
		return ""
	}
	field := d.rest[:n]
	d.rest = d.rest[n:]
	return field
}

func (d *decoder) byte() byte {
	if field := d.take(1); field != "" {
		return field[0]
	}
	return 0
}

func (d *decoder) uvarint() (n uint64) {
	for shift := 0; shift < 64; shift += 7 {
		b := d.byte()
		n |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
	d.rest, d.bad = "", true
	return 0
}

func (d *decoder) uint32() uint32 {
	if f := d.take(4); f != "" {
		return uint32(f[0])<<24 | uint32(f[1])<<16 | uint32(f[2])<<8 | uint32(f[3])
	}
	return 0
}

func (d *decoder) uint64() uint64 { return uint64(d.uint32())<<32 | uint64(d.uint32()) }

func (d *decoder) string() string {
	// Nearly every string is short, and a large cache holds hundreds of thousands.
	if s := d.rest; s != "" && s[0] < 0x80 && int(s[0]) < len(s) {
		d.rest = s[1+s[0]:]
		return s[1 : 1+s[0]]
	}
	return d.take(d.uvarint())
}

// cstring reads up to and past a NUL.
func (d *decoder) cstring() string {
	field, rest, ok := strings.Cut(d.rest, "\x00")
	d.rest, d.bad = rest, d.bad || !ok
	return field
}

func (d *decoder) sum() (s Sum) {
	copy(s[:], d.take(uint64(len(s))))
	return s
}
