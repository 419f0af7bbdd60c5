package jvm_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/jvm"
	"loopproof/internal/testkit/ecotest"
)

const javaSource = `package shop;
import java.util.*;
@SuppressWarnings({"all"}) public class Cart<T> implements Comparable<Cart<T>> {
  private final Runnable hook = new Runnable() { public void run() { } };
  static final Class<?> KIND = Cart.class;
  static { System.gc(); }
  public Cart(int size) { }
  @Override public int compareTo(Cart<T> other) { return "}".length(); }
  public static <K extends Comparable<K>> Map<K, List<String>> index(K key) throws java.io.IOException, Error { return Map.of(); }
  @Deprecated(since = "1") protected void clear() { hook.run(); }
  int[] sizes() { return new int[1]; }
  Object record(int n) { return n; }
  interface Priced { long price(); default boolean free() { return price() == 0; } }
  enum Kind { A(1) { }, B(2) { }; Kind(int n) { } String label() { return name(); } }
  record Line(int n) { Line { } Optional<Long> total() { return Optional.of(1L); } }
}
`

const kotlinSource = `package shop
data class Line(val n: Int)
fun <T> List<T>.second(): T? = this[1]
class Cart(private val lines: List<Line>) {
  val kind = Cart::class
  fun total(): Long {
    return lines.sumOf { "${it.n}".toLong() }
  }
  fun clear() { println("}") }
  fun names(): List<String> =
    lines
      .map { it.toString() }
  fun size() = lines.size
  companion object { @JvmStatic fun isEmpty(cart: Cart): Boolean = cart.size() == 0 }
}
interface Priced {
  fun price(): Int
  fun line(): Line { return Line(price()) }
}
`

func TestFunctions(t *testing.T) {
	t.Parallel()
	tree := all.Ecosystems.Open(ecotest.Files{"Cart.java": javaSource, "Cart.kt": kotlinSource})
	for file, want := range map[string]string{
		"Cart.java": `Cart.compareTo: if (true) return 0;
Cart.index: if (true) return new java.util.HashMap<>();
Cart.clear: if (true) return ;
Cart.sizes: if (true) return new int[]{};
Cart.record: if (true) return null;
Priced.free: if (true) return false;
Kind.label: if (true) return "";
Line.total: if (true) return java.util.Optional.empty();`,
		"Cart.kt": `second: if (true) null else
Cart.total: if (true) return 0L;
Cart.clear: if (true) return ;
Cart.names: if (true) emptyList() else
Cart.size: not tried
Cart.isEmpty: if (true) false else
Priced.line: not tried`,
	} {
		var got []string
		for _, fn := range jvm.Descriptor.Blanking.Functions(tree, file) {
			ecotest.Equal(t, fn.Name+" has a blank or a reason", fn.Blank == "", fn.Unblankable != "")
			got = append(got, fn.Name+": "+cmp.Or(strings.TrimSpace(fn.Blank), "not tried"))
		}
		ecotest.Equal(t, file, strings.Join(got, "\n"), want)
	}
}

func TestDeclaredTests(t *testing.T) {
	t.Parallel()
	tree := all.Ecosystems.Open(ecotest.Files{
		"A.java": `class A {
  @org.junit.Test(timeout = 1) public void plain() {}
  @Test @Disabled("later") void off() {}
  @EnabledOnOs(MAC) @Nested class OnMac { @Test void bound() {} }
  @ParameterizedTest @ValueSource(ints = {1}) void each(int n) {}
  void helper() {}
  abstract static class Shared { @Test void inherited() {} }
}`,
		"B.kt": "class B {\n  @Test\n  fun `adds up`() = runTest { }\n}\n",
	})
	ecotest.Equal(t, "Java", fmt.Sprint(jvm.Descriptor.Roles.Tests(tree, "A.java")), "[{plain false false} {off false true} {bound true false} { false false}]")
	ecotest.Equal(t, "Kotlin", fmt.Sprint(jvm.Descriptor.Roles.Tests(tree, "B.kt")), "[{adds up false false}]")
}

// No text may crash the readers, and a build file that has not changed has no changed check part.
func FuzzReaders(f *testing.F) {
	for _, text := range []string{javaSource, kotlinSource, buildScript, pom("a", "<modules/>"), "a=b\\\nc", "class A { @", "fun f() =", "a {", "test{};a"} {
		f.Add(text, text[:len(text)/2])
	}
	f.Fuzz(func(t *testing.T, text, other string) {
		tree := all.Ecosystems.Open(ecotest.Files{"A.java": text, "A.kt": text})
		for _, p := range tree.Paths {
			jvm.Descriptor.Roles.Tests(tree, p)
			for _, fn := range jvm.Descriptor.Blanking.Functions(tree, p) {
				ecotest.Equal(t, "the body lies in the text", fn.Body <= fn.End && fn.End <= len(text), true)
			}
		}
		for _, p := range []string{"pom.xml", "build.gradle", "build.gradle.kts", "gradle.properties"} {
			ecotest.PartOf(t, ecotest.Files{p: text}, "true", p, other)
			ecotest.Equal(t, p+" is mixed", ecotest.PartOf(t, ecotest.Files{p: text}, "true", p, text).Mixed, false)
		}
	})
}
