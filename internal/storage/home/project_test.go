package home

import (
	"path/filepath"
	"testing"

	_ "loopproof/internal/ecosystem/all" // It provides the names of manifests.
)

func TestFindProject(t *testing.T) {
	for name, c := range map[string]struct {
		files      []string
		from, want string
	}{
		"a repository outranks a nearer manifest": {[]string{"p/.git/HEAD", "p/web/package.json"}, "p/web", "p"},
		"nearer settings outrank a repository":    {[]string{"p/.git/HEAD", "p/web/loopproof.json", "p/web/src/a"}, "p/web/src", "p/web"},
		"the nearest manifest":                    {[]string{"p/go.mod", "p/web/package.json", "p/web/src/a"}, "p/web/src", "p/web"},
		"no marker":                               {[]string{"p/src/a"}, "p/src", "p/src"},
		"dotfiles are not the project":            {[]string{".git/HEAD", "p/go.mod", "p/src/a"}, "p/src", "p"},
	} {
		t.Run(name, func(t *testing.T) {
			userHome := folder(t, c.files...)
			from, want := filepath.Join(userHome, c.from), filepath.Join(userHome, c.want)
			t.Setenv("HOME", userHome)
			t.Setenv("USERPROFILE", userHome)
			if got := must(ProjectOf(from)); got != want {
				t.Errorf("ProjectOf gives %s, want %s", got, want)
			}
			t.Chdir(from)
			if got := must(FindProject("")); got != want {
				t.Errorf("FindProject gives %s, want %s", got, want)
			}
			if got := must(FindProject(".")); got != from {
				t.Errorf("a folder that was named became %s", got)
			}
		})
	}
}

func TestAProjectMustBeAFolderWithoutTheState(t *testing.T) {
	t.Parallel()
	project := folder(t, "file=")
	for _, name := range []string{"file", "absent"} {
		_, err := FindProject(filepath.Join(project, name))
		wantCause(t, err, "no_project")
	}
	wantCause(t, CheckOutsideProject(project, project), "home_in_project")
	wantCause(t, CheckOutsideProject(filepath.Join(project, ".state"), project), "home_in_project")
	check(t, CheckOutsideProject(project+"-state", project))
}
