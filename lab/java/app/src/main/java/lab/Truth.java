package lab;

/** Prints what really happened, in the lines that the lab's harness counts. */
public final class Truth {
  private Truth() {}

  public static void countRetry(String callee) {
    System.out.println("truth {\"retry\":\"%s\"}".formatted(callee));
  }

  public static void countJob(String name, Object id, Runnable work) {
    boolean ok = false;
    try {
      work.run();
      ok = true;
    } finally {
      System.out.println("truth {\"job\":\"%s\",\"id\":\"%s\",\"ok\":%b}".formatted(name, id, ok));
    }
  }
}
