<?php
// Adds what plugins commonly add to every page: a random post, and the time that the page took.

add_action('dynamic_sidebar_after', function () {
    if (is_admin()) return;
    $post = get_posts(['orderby' => 'rand', 'numberposts' => 1])[0];
    printf('<section class="widget"><a href="%s">%s</a></section>', get_permalink($post), $post->post_title);
});
add_action('wp_footer', fn() => printf('<p>Generated in %s seconds.</p>', timer_stop(0, 5)));
