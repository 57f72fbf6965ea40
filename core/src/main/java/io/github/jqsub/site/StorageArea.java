package io.github.jqsub.site;

/**
 * A place for files at a site.
 *
 * @param name the variable that holds its path, such as {@code SCRATCH}
 * @param path its path, with {@code USER}, {@code GROUP} or {@code PROJECT} for the user's own
 * @param shared whether all nodes see the same files; otherwise each has its own
 * @param backedUp whether the site backs it up
 */
public record StorageArea(String name, String path, boolean shared, boolean backedUp) {}
