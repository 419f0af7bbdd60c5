// Command wrap makes the packages for npm, Python and Homebrew from a release's archives,
// so that all of them install the very same binaries. It writes them beside the archives.
//
//	go run ./internal/testkit/packaging/wrap FOLDER VERSION URL
//
// URL is where the folder's files will be downloaded from.
package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
)

const summary = "Make AI agents prove their work"

// A target is a platform, as Go, npm and wheels name it.
type target struct{ os, arch, npmOS, npmCPU, wheelTags string }

// A static binary suits every C library. Go sets the oldest macOS.
var targets = []target{
	{"linux", "amd64", "linux", "x64", "manylinux_2_17_x86_64.manylinux2014_x86_64.musllinux_1_1_x86_64"},
	{"linux", "arm64", "linux", "arm64", "manylinux_2_17_aarch64.manylinux2014_aarch64.musllinux_1_1_aarch64"},
	{"darwin", "amd64", "darwin", "x64", "macosx_12_0_x86_64"},
	{"darwin", "arm64", "darwin", "arm64", "macosx_12_0_arm64"},
	{"windows", "amd64", "win32", "x64", "win_amd64"},
	{"windows", "arm64", "win32", "arm64", "win_arm64"},
}

// A build is what one target's archive holds.
type build struct {
	target
	// archive is the file's name, and sha256 its digest.
	archive, sha256 string
	program, readme file
	licences        []file
}

// A release is the builds of one version, which lie in dir.
type release struct {
	dir, version, url string
	builds            []build
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: go run ./internal/testkit/packaging/wrap FOLDER VERSION URL")
	}
	if err := wrap(release{dir: os.Args[1], version: os.Args[2], url: os.Args[3]}); err != nil {
		log.Fatal(err)
	}
}

// wrap passes over a target that has no archive.
func wrap(r release) error {
	for _, t := range targets {
		b, err := r.read(t)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		r.builds = append(r.builds, b)
	}
	if r.builds == nil {
		return fmt.Errorf("%s has no archive of version %s", r.dir, r.version)
	}
	return cmp.Or(r.writeWheels(), r.writeNPM(), r.writeFormula())
}

func (r release) read(t target) (build, error) {
	folder := fmt.Sprintf("loopproof_%s_%s_%s", r.version, t.os, t.arch)
	b, program, unpack := build{target: t, archive: folder + ".tar.gz"}, "loopproof", readTarball
	if t.os == "windows" {
		b.archive, program, unpack = folder+".zip", "loopproof.exe", readZip
	}
	data, err := os.ReadFile(filepath.Join(r.dir, b.archive))
	if err != nil {
		return b, err
	}
	contents, err := unpack(data)
	if err != nil {
		return b, fmt.Errorf("%s: %w", b.archive, err)
	}
	take := func(name string) file {
		if contents[folder+"/"+name] == nil {
			err = fmt.Errorf("%s lacks %s", b.archive, name)
		}
		return file{name: name, data: contents[folder+"/"+name], executable: name == program}
	}
	b.sha256 = fmt.Sprintf("%x", sha256.Sum256(data))
	b.program, b.readme, b.licences = take(program), take("README.md"), []file{take("LICENSE"), take("THIRD-PARTY-LICENSES")}
	return b, err
}
