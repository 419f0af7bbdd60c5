package home

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// machineWide is a folder in which any user can make one, and which a reboot does not empty.
func machineWide() string { return os.Getenv("ProgramData") }

// mkdirPrivate makes a folder with a new name, which no other user can enter. It inherits
// no rights from its parent.
func mkdirPrivate(parent, prefix string) (string, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return "", err
	}
	sid := user.User.Sid.String()
	rights, err := windows.SecurityDescriptorFromString("O:" + sid + "D:P(A;OICI;FA;;;" + sid + ")(A;OICI;FA;;;SY)")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(parent, prefix+strings.ToLower(rand.Text()[:8]))
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return "", err
	}
	attributes := windows.SecurityAttributes{SecurityDescriptor: rights}
	attributes.Length = uint32(unsafe.Sizeof(attributes))
	return dir, windows.CreateDirectory(name, &attributes)
}

// sameOwner reports whether dir is a folder, and no link, of this user's. The state folder
// is no guide here, since one that an administrator makes belongs to the whole group.
func sameOwner(_, dir string) bool {
	info, errStat := os.Lstat(dir)
	user, errUser := windows.GetCurrentProcessToken().GetTokenUser()
	rights, err := windows.GetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if errStat != nil || errUser != nil || err != nil || !info.IsDir() {
		return false
	}
	owner, _, err := rights.Owner()
	return err == nil && owner.Equals(user.User.Sid)
}
