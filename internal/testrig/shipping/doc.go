// Package shipping tests what goes out with the server: the host scripts, the packages and the deployment. It has tests only.
package shipping
