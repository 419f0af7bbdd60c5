package tree

// A Selection narrows a sync. Its functions may be nil, and are called concurrently.
type Selection struct {
	// Without picks, by slash path, the files and folders that dst is to lack. They
	// are removed even if they count, or are caches. It is not asked about what
	// lies among installed dependencies.
	Without func(path string) bool
	// KeepDependencies leaves dst's installed dependencies as they are, and Keep
	// picks more files to leave.
	KeepDependencies bool
	Keep             func(path string) bool
}

func (y *syncer) drops(p *folderPair, path string) bool {
	return y.Without != nil && !p.dependency && y.Without(path)
}

func (y *syncer) keeps(p *folderPair, c child) bool {
	if y.KeepDependencies && (holdsDependencies(c.name) || p.environment && isEnvironmentPart(c.name)) {
		return true
	}
	return y.Keep != nil && c.kind != kindFolder && y.Keep(p.path+c.name)
}
