import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;

/** Runs SQL in one Flink session. The one argument is a JSON object of Flink's settings. */
public final class FlinkDriver {
  public static void main(String[] arguments) throws IOException {
    var flink = TableEnvironment.create(Configuration.fromMap(SqlLoop.settings(arguments[0])));
    SqlLoop.serve(statement -> rows(flink.executeSql(statement)));
  }

  /** An INSERT's one row arrives when its job has finished, so collecting also waits for the commit. */
  private static List<List<Object>> rows(TableResult result) {
    var rows = new ArrayList<List<Object>>();
    // Not closed: that cancels the job, which fails once its cluster has gone.
    result.collect().forEachRemaining(row -> rows.add(values(row)));
    return rows;
  }

  private static List<Object> values(Row row) {
    return IntStream.range(0, row.getArity()).mapToObj(row::getField).toList();
  }
}
