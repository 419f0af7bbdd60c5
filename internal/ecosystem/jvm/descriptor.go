// Package jvm describes Java and Kotlin, with Maven and Gradle. A shim stands in front of
// each of those two, and in front of java for their wrappers, which start it themselves.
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
		{Extensions: ".java", Syntax: &javaSyntax, IsTest: ecosystem.UsualTestName, Suppression: suppression, ListedInBuilds: true},
		{Extensions: ".kt .kts", Syntax: &kotlinSyntax, IsTest: ecosystem.UsualTestName, Suppression: suppression, ListedInBuilds: true},
		{Extensions: ".scala .groovy .gradle .clj .cljs .cljc", Syntax: &lex.Slashes, IsTest: ecosystem.UsualTestName, Suppression: suppression, ListedInBuilds: true},
	},
	Layout: ecosystem.Layout{
		Manifests:         "pom.xml " + buildScripts,
		Workspaces:        settingsScripts,
		Lockfiles:         "gradle.lockfile",
		TestFolders:       "integrationTest androidTest",
		SupportFolders:    "testFixtures",
		SourceRoots:       sourceRoot,
		Settings:          match.Regexp(`checkstyle\.xml|testng\.xml|junit-platform\.properties|(?:mvnw|gradlew)(?:\.cmd|\.bat)?|(?:maven|gradle)-wrapper\.(?:jar|properties)`),
		SettingsInFolders: ".mvn/maven .mvn/jvm .mvn/extensions .mvn/settings",
	},
	ToolFiles: toolfiles.Names{
		Byproducts: []toolfiles.Byproduct{
			{Names: ".gradle .kotlin", OnlyFolders: true, MayBeSource: true},
			// A module that its root's script configures has no script of its own.
			{Names: "build", Kind: toolfiles.Output, Mark: "classes", MayBeSource: true},
		},
		BuildFolders:   "target build",
		BuildManifests: "pom.xml " + buildScripts + " " + settingsScripts,
		BuildContents:  "classes test-classes generated-sources maven-status surefire-reports test-results reports tmp",
	},
	Detect: detect,
	Commands: ecosystem.Commands{
		Tools: []ecosystem.Tools{
			{Kind: proof.KindTest, Names: mavenPrograms + " " + gradlePrograms},
			{Kind: proof.KindLint, Names: "ktlint"},
		},
		SettingsFlags: "-s --settings -I --init-script",
		Follow:        followWrapper,
		SingleTest:    singleTest,
	},
	Idioms: ecosystem.Idioms{
		AsksIfTested: match.Regexp(`"(?:org\.junit\b|org\.testng\b|surefire\.|org\.gradle\.test\.worker)[\w.]*"|(?:getStackTrace\(\)|\.stackTrace\b|StackWalker\b)` + ecosystem.NamesTests),
	},
	Blanking: ecosystem.Blanking{
		Functions: functions,
		Idle:      match.Regexp(`^(?:(?:return ?)?(?:null|false|0|"")?|throw (?:new )?(?:UnsupportedOperationException|NotImplementedError) \(.*|TODO \(.*)(?: ?;)?$`),
		Unbuilt:   match.Regexp(`COMPILATION ERROR|Compilation (?:failure|failed|error)`),
	},
	Roles: ecosystem.Roles{
		Classify:    classify,
		Tests:       declaredTests,
		Repoint:     repoint,
		Suppression: match.Regexp(`NOSONAR|NOPMD|CHECKSTYLE[:.]OFF|ktlint-disable`),
	},
	Packages: ecosystem.Packages{Name: artifactName, Requirements: match.Regexp(`\.versions\.toml$`)},
	Machine: ecosystem.Machine{
		Downloads: []ecosystem.Cache{{Variable: "GRADLE_USER_HOME", Usual: "~/.gradle"}, {Variable: "MAVEN_USER_HOME", Usual: "~/.m2"}},
		Homes:     "JAVA_HOME",
	},
	Results: ecosystem.Results{
		Runners: []ecosystem.Runner{
			{Name: mavenRunner, Starts: startsMaven, Reached: reached},
			{Name: gradleRunner, Starts: startsGradle, Reached: reached},
		},
		Prepare:       prepare,
		WantedShims:   wantedShims,
		Shim:          shimFor,
		ReportFolders: "target/surefire-reports target/failsafe-reports target/test-reports build/test-results",
	},
	Trouble: ecosystem.Trouble{
		Refusals: []ecosystem.Refusal{
			{Tools: mavenPrograms + " " + gradlePrograms, Form: lacksJDK, Missing: "java"},
			{Tools: wrappers, Missing: "wrapped tool", Form: match.Regexp(`^(?:wget|curl): Failed to fetch |^\s+at org\.(?:gradle|apache\.maven)\.wrapper\.Install(?:er)?\b`)},
			{Tools: mavenPrograms, Form: match.Regexp(`^\[ERROR\] Unknown lifecycle phase "(.+?)"`)},
			{Tools: mavenPrograms, Form: match.Regexp(`^\[ERROR\] The goal you specified requires a project`)},
			{Tools: gradlePrograms, Form: match.Regexp(`^Task '(.+?)' not found in`)},
			{Tools: gradlePrograms, Form: match.Regexp(`^Directory '.*' does not contain a Gradle build`)},
		},
		MissingModule: []string{"Could not resolve dependencies for project ", "or one of its dependencies could not be resolved", "Could not resolve all "},
		Remedy:        remedy,
	},
}

var (
	javaSyntax   = lex.Syntax{Comments: "//", Block: [2]string{"/*", "*/"}, Quotes: `" '`, LongQuotes: `"""`, NameBytes: "$"}
	kotlinSyntax = lex.Syntax{Comments: "//", Block: [2]string{"/*", "*/"}, Nested: true, Quotes: "\" ' `", RawQuotes: `"""`, Embed: "${", EmbedIn: `" """`}

	suppression = match.Regexp(`@(?:file:)?Suppress(?:Warnings)?\([^)]*\)`)
	// lacksJDK matches the ways to say that the machine has no JDK that can build the project.
	lacksJDK = match.Regexp(`JAVA_HOME (?:environment variable )?is (?:not defined correctly|not set|set to an invalid)|No compiler is provided in this environment|` +
		`release version \d+ not supported|invalid (?:target|source) release: |Cannot find a Java installation on your machine|Gradle requires JVM \d+`)
)

func remedy(_ *ecosystem.Launch, name string) string {
	switch name {
	case "java", "javac":
		return "Install a JDK of the version that the project asks for, and point JAVA_HOME at it."
	case "wrapped tool":
		return "The wrapper could not download its tool. Run it once yourself, where it can reach its distributionUrl."
	case "mvn":
		return "Install Maven from https://maven.apache.org, or commit its wrapper, mvnw."
	case "gradle":
		return "Install Gradle from https://gradle.org, or commit its wrapper, gradlew."
	}
	return ""
}
