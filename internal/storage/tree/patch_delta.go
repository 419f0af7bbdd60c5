package tree

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// deltaPatch gives the change from one text to another in git's binary form. That
// quotes nothing of the old text, and `git apply` still takes it.
func deltaPatch(before, after string, c Change) string {
	name := func(e *Entry, content string) (sum [sha1.Size]byte) {
		if e != nil {
			sum = sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))
		}
		return sum
	}
	kind, data := "literal", []byte(after)
	if before != "" && after != "" {
		kind, data = "delta", delta(before, after)
	}
	return fmt.Sprintf("index %x..%x\nGIT binary patch\n%s %d\n%s\n", name(c.Old, before), name(c.New, after), kind, len(data), base85Lines(data))
}

// delta lists what to copy from before, and what to insert, as a git pack does.
func delta(before, after string) []byte {
	const longestInsert, copyAll = 127, 0xff
	out := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(before))), uint64(len(after)))
	at := 0
	for _, edit := range append(udiff.Lines(before, after), udiff.Edit{Start: len(before), End: len(before)}) {
		if size := edit.Start - at; size > 0 {
			// A size has three bytes, which is more than maxPatched needs.
			out = append(binary.LittleEndian.AppendUint32(append(out, copyAll), uint32(at)), byte(size), byte(size>>8), byte(size>>16))
		}
		for piece := range slices.Chunk([]byte(edit.New), longestInsert) {
			out = append(append(out, byte(len(piece))), piece...)
		}
		at = edit.End
	}
	return out
}

// base85Lines compresses data, and spells it in git's alphabet. Each line starts with its length.
func base85Lines(data []byte) string {
	const (
		lengths  = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		alphabet = "0123456789" + lengths + "!#$%&()*+-;<=>?@^_`{|}~"
	)
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(data) // A buffer takes all that it is given.
	_ = w.Close()
	var out strings.Builder
	for line := range slices.Chunk(packed.Bytes(), len(lengths)) {
		out.WriteByte(lengths[len(line)-1])
		for piece := range slices.Chunk(line, 4) {
			var word [4]byte
			copy(word[:], piece)
			n := binary.BigEndian.Uint32(word[:])
			for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
				out.WriteByte(alphabet[n/unit%85])
			}
		}
		out.WriteByte('\n')
	}
	return out.String()
}
