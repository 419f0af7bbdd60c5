// Package jvm knows the files of Java, Kotlin and the other languages of that
// machine by name, and where Maven and Gradle write reports. It detects no checks.
package jvm

import (
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name: "jvm",
	Languages: []ecosystem.Language{
		{
			Extensions:     ".java .kt .kts .scala .groovy .clj .cljs .cljc",
			Syntax:         &lex.Slashes,
			IsTest:         ecosystem.UsualTestName,
			Suppression:    match.Regexp(`@Suppress(?:Warnings)?\([^)]*\)`),
			ListedInBuilds: true,
		},
	},
	Layout: ecosystem.Layout{
		TestFolders:    "integrationTest androidTest",
		SupportFolders: "testFixtures",
		Settings:       match.Regexp(`checkstyle\.xml`),
	},
	ToolFiles: toolfiles.Names{BuildFolders: "target", BuildManifests: "pom.xml", BuildContents: "classes maven-status surefire-reports"},
	Commands:  ecosystem.Commands{Tools: []ecosystem.Tools{{Kind: proof.KindLint, Names: "ktlint"}}},
	Roles:     ecosystem.Roles{Suppression: match.Regexp(`NOSONAR`)},
	Machine: ecosystem.Machine{
		Downloads: []ecosystem.Cache{{Variable: "GRADLE_USER_HOME", Usual: "~/.gradle"}},
		Homes:     "JAVA_HOME",
	},
	Results: ecosystem.Results{ReportFolders: "target/surefire-reports target/failsafe-reports target/test-reports build/test-results"},
}
