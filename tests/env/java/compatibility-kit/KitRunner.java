import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCompatibilityKitCatalogTests;
import org.apache.iceberg.rest.RESTCompatibilityKitViewCatalogTests;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs one class of Apache Iceberg's REST Compatibility Kit, and prints one JSON line for each test.
 *
 * <p>The one argument is "tables" or "views". The kit reads its client's settings from system properties.
 */
public final class KitRunner implements TestExecutionListener {
  static final class TableTests extends RESTCompatibilityKitCatalogTests {
    /** The kit is one release older than the tests of variant, so it has no flag for them. */
    @Override
    protected boolean supportsVariant() {
      return true;
    }

    /** In place of /tmp itself, which runs would share. */
    @Override
    protected String baseTableLocation(TableIdentifier table) {
      return "file:%s/%s/%s".formatted(System.getProperty("java.io.tmpdir"), table.namespace(), table.name());
    }
  }

  public static void main(String[] arguments) {
    var classes = Map.of("tables", TableTests.class, "views", RESTCompatibilityKitViewCatalogTests.class);
    var request = LauncherDiscoveryRequestBuilder.request()
        .selectors(DiscoverySelectors.selectClass(classes.get(arguments[0])))
        .configurationParameter("rck.local", "false") // Or the kit tests a server of its own.
        .build();
    LauncherFactory.create().execute(request, new KitRunner());
    System.exit(0); // Iceberg's pools would keep the process alive.
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    report(test, "skipped", reason);
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    String reason = result.getThrowable().map(Throwable::toString).orElse("");
    switch (result.getStatus()) {
      case SUCCESSFUL -> {
        if (test.isTest()) {
          report(test, "passed", reason);
        }
      }
      case ABORTED -> report(test, "skipped", reason);
      case FAILED -> {
        result.getThrowable().ifPresent(Throwable::printStackTrace);
        report(test, "failed", reason);
      }
    }
  }

  private static void report(TestIdentifier test, String outcome, String reason) {
    String name = test.getSource().orElse(null) instanceof MethodSource method
        ? method.getMethodName()
        : test.getDisplayName();
    System.out.println(
        JsonNodeFactory.instance.objectNode().put("test", name).put("outcome", outcome).put("reason", reason));
  }
}
