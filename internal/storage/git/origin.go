package git

import (
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"loopproof/internal/sys/disk"
)

// Origin names the folder root alike in every clone of its repository, shallow
// ones too: by the remote's host and path, then root's place in the work tree.
// A repository with no remote, and a folder in none, go by their paths. The
// name holds no credentials, and finding it starts no process.
func Origin(root string) string {
	r := Find(root)
	if r == nil {
		return root
	}
	name := originOf(r.Common, maxHops)
	if r.Prefix != "" {
		name += "//" + strings.TrimSuffix(r.Prefix, "/")
	}
	return name
}

// maxHops bounds the way through clones of local clones.
const maxHops = 8

func originOf(gitDir string, hops int) string {
	top := gitDir
	if filepath.Base(gitDir) == ".git" {
		top = filepath.Dir(gitDir)
	}
	remote := remoteOf(gitDir)
	if remote == "" || hops == 0 {
		return top
	}
	return originAt(remote, top, hops)
}

// OriginAt is the Origin of a folder in any clone of a repository's address.
func OriginAt(address, folder string) string {
	return strings.TrimSuffix(originAt(address, "", maxHops)+"/"+path.Clean("/"+filepath.ToSlash(folder)), "//")
}

// originAt names the repository at a remote, which may be relative to top.
func originAt(remote, top string, hops int) string {
	host, place := splitRemote(remote)
	if host != "" {
		return strings.ToLower(host + strings.TrimSuffix(path.Clean("/"+place), ".git"))
	}
	if !filepath.IsAbs(place) {
		place = filepath.Join(top, place)
	}
	if resolved, err := filepath.EvalSymlinks(place); err == nil {
		place = resolved
	}
	if r := Open(place); r != nil {
		place = r.Common
	}
	return originOf(filepath.Clean(place), hops-1)
}

// remoteOf returns the address of origin, else of the first remote.
func remoteOf(gitDir string) (address string) {
	config, _ := disk.ReadText(filepath.Join(gitDir, "config")) // Git could use no remote either.
	section := ""
	for line := range strings.Lines(config) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		switch value = strings.Trim(value, " \t\""); {
		case strings.HasPrefix(key, "["):
			section = key
		case !strings.EqualFold(strings.TrimSpace(key), "url"):
		case section == `[remote "origin"]`:
			return value
		case address == "" && strings.HasPrefix(section, "[remote "):
			address = value
		}
	}
	return address
}

// splitRemote reads git's three forms: a URL, user@host:path, and a local path,
// which has no host. Ports differ between protocols, and are left out.
func splitRemote(address string) (host, place string) {
	if scheme, rest, ok := strings.Cut(address, "://"); ok {
		// A token may hold a bare slash, so the last @ is what ends it.
		if scheme != "file" {
			rest = rest[strings.LastIndexByte(rest, '@')+1:]
		}
		u, err := url.Parse("//" + rest)
		if err != nil {
			host, place, _ = strings.Cut(rest, "/")
			return host, place
		}
		return u.Hostname(), u.Path
	}
	host, place, ok := strings.Cut(address, ":")
	if !ok || len(host) < 2 || strings.Contains(host, "/") {
		return "", address
	}
	return host[strings.LastIndexByte(host, '@')+1:], place
}
