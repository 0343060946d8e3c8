// Package limits tests, on the real binary, that no request or workspace can stop the server or starve another
// workspace. The tests need Linux.
package limits
