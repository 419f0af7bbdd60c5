// Package blob stores bytes under their SHA-256, and verifies them on every read.
//
// A store's folder holds:
//
//	format    the version of this layout
//	packs/    small blobs, many to a file, each file with its own index
//	large/    large blobs, one to a file
//	damaged/  a marker for each stored copy that failed its hash
//	recent    a journal of what was saved, and when
//	grown     counts what was added lately
//	tmp/      files still being written
//
// Other packages may keep folders of their own beside these.
//
// Three rules keep it sound under many processes and sudden death. A blob's
// file is synced before it gets its name, and never changes afterwards. A pack
// is removed only once its live blobs are durable elsewhere. Writers share a
// lock that Collect takes alone, and journal what they saved before they let go.
package blob
