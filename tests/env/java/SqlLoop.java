import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.shaded.com.fasterxml.jackson.databind.ObjectMapper;

/** Gives an engine one statement a line, as a JSON string, and answers each with a line of JSON. */
final class SqlLoop {
  interface Engine {
    /** Returns once the statement's work is done. */
    List<List<Object>> run(String statement) throws Exception;
  }

  // The one JSON library that every engine's class path has, from Iceberg's runtime jar.
  private static final ObjectMapper JSON = new ObjectMapper();

  static Map<String, String> settings(String json) throws IOException {
    return JSON.readerForMapOf(String.class).readValue(json);
  }

  static void serve(Engine engine) throws IOException {
    PrintStream answers = System.out;
    System.setOut(System.err); // What the engine prints belongs in the log.
    System.err.println("Ready for statements");
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      answers.writeBytes(answer(engine, JSON.readValue(line, String.class)));
      answers.println();
    }
    System.exit(0); // The engine's pools would keep the process alive.
  }

  private static byte[] answer(Engine engine, String statement) throws IOException {
    try {
      return JSON.writeValueAsBytes(Map.of("rows", engine.run(statement)));
    } catch (Exception | LinkageError failure) {
      failure.printStackTrace();
      return JSON.writeValueAsBytes(Map.of("error", withCauses(failure)));
    }
  }

  private static String withCauses(Throwable failure) {
    Throwable cause = failure.getCause();
    return cause == null ? failure.toString() : failure + "\nCaused by " + withCauses(cause);
  }
}
