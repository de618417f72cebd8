import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Runs SQL in one Spark session. The one argument is a JSON object of Spark's settings. */
public final class SparkDriver {
  public static void main(String[] arguments) throws IOException {
    var builder = SparkSession.builder();
    SqlLoop.settings(arguments[0]).forEach(builder::config);
    var spark = builder.getOrCreate();
    SqlLoop.serve(
        statement -> spark.sql(statement).collectAsList().stream().map(SparkDriver::values).toList());
  }

  private static List<Object> values(Row row) {
    return IntStream.range(0, row.size()).mapToObj(row::get).toList();
  }
}
