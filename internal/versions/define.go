package versions

import (
	"errors"
	"fmt"
	"regexp"
)

var featureName = regexp.MustCompile(`^[a-z0-9][a-z0-9./-]*$`)

// Define adds another module's feature to the table. It is called while packages initialise.
func Define(name, since, until string, account Account) (Feature, error) {
	_, isFeature := data().Features[Feature(name)]
	_, isIssue := data().KnownIssues[Issue(name)]
	switch {
	case !featureName.MatchString(name):
		return "", errors.New("its name has to be like acme/single-writer, in small letters")
	case isFeature || isIssue:
		return "", errors.New("its name is taken; start it with your own subject, as in acme/" + name)
	case since == "" && until == "":
		return "", errors.New("it needs a Since or an Until")
	}
	for _, minor := range []string{since, until} {
		if minor != "" && (!minorPattern.MatchString(minor) || minor[0] == 'v') {
			return "", fmt.Errorf("%q is not a minor version, such as 1.27", minor)
		}
	}
	if until != "" && !(Version{Minor: until}).atLeast(since) {
		return "", fmt.Errorf("it ends with %s, before it begins with %s", until, since)
	}
	data().Features[Feature(name)] = featureRange{Account: account, Since: since, Until: until}
	return Feature(name), nil
}
