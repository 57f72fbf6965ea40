package io.github.jqsub.site;

/**
 * A place for files at a site.
 *
 * @param name the variable that holds its path, such as {@code SCRATCH}, or just a label if the site sets none
 * @param path its path, with {@code USER}, {@code GROUP} or {@code PROJECT} for the user's own; or a variable,
 *     such as {@code $WORK}, if the site documents only that
 * @param shared whether all nodes see the same files; otherwise each has its own
 * @param backedUp whether the site backs it up, if only for disaster recovery; snapshots do not count
 */
public record StorageArea(String name, String path, boolean shared, boolean backedUp) {}
