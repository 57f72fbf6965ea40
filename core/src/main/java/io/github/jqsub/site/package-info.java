/** What a site allows and how it wants it spelt, and the one chooser that picks a queue from that. */
package io.github.jqsub.site;
