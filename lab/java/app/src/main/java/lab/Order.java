package lab;

/** The body of every POST, and of most answers. */
public record Order(int id) {}
