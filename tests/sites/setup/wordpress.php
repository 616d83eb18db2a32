<?php
// Installs, fills, edits and dumps WordPress through its own functions.

require __DIR__ . '/content.php';

if ($argv[1] === 'install') define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = substr(getenv('SITE_URL'), strlen('http://'));

// Replaces WordPress's own, so that no mail is sent.
function wp_mail()
{
    return true;
}

require getenv('SITE_FOLDER') . '/www/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

function install(): void
{
    wp_install('Garden', getenv('SITE_USER'), 'admin@garden.example', true, '', getenv('SITE_PASSWORD'));
    update_option('permalink_structure', '/%postname%/');
}

function topic(int $n): string
{
    $word = fn($place) => word($place, $n);
    $links = array_map(fn($to) => "<li><a href=\"/topic-$to/\">The {$word('list')} way to $to</a></li>", neighbours($n));
    return '<p>' . prose($n) . '</p><ul>' . implode($links) . '</ul>'
        . "<table><tr><th>Tool</th><th>Colour</th></tr><tr><td>Spade</td><td>{$word('table')}</td></tr></table>"
        . "<figure><img src=\"/wp-content/uploads/{$word('image')}.png\" alt=\"\">"
        . "<figcaption>A {$word('caption')} view</figcaption></figure>"
        . "<pre><code>water --can {$word('code')}</code></pre>"
        . '<p><a href="' . outside_link($n) . '">Seeds</a></p>';
}

function fill(): void
{
    wp_set_current_user(1);
    update_option('uploads_use_yearmonth_folders', 0);
    foreach (IMAGES as $name) {
        write_image($name, $path = wp_upload_dir(null, true, true)['path'] . "/$name.png");
        wp_insert_attachment(['post_title' => $name, 'post_mime_type' => 'image/png'], $path);
    }
    for ($n = 1; $n <= TOPICS; $n++) {
        $id = wp_insert_post(['post_title' => "Topic $n", 'post_content' => first_draft($n),
            'post_status' => 'publish', 'post_date' => sprintf('2020-03-%02d 12:00:00', $n)]);
        wp_save_post_revision($id);
        wp_update_post(['ID' => $id, 'post_content' => topic($n)]);
        foreach ([1 => comment($n), 0 => 'This one awaits approval.'] as $is_approved => $text) {
            wp_insert_comment(['comment_post_ID' => $id, 'comment_author' => 'Gardener',
                'comment_content' => $text, 'comment_approved' => $is_approved,
                'comment_date' => sprintf('2020-04-%02d 12:00:00', $n)]);
        }
    }
    for ($n = 1; $n <= PRIVATE_PAGES; $n++) {
        wp_insert_post(['post_title' => "Shed $n", 'post_content' => private_text($n),
            'post_status' => 'private', 'post_date' => "2020-05-0$n 12:00:00"]);
    }
    // Beside the recent posts and comments, a widget that differs at each request.
    wp_mkdir_p(WPMU_PLUGIN_DIR);
    copy(__DIR__ . '/wordpress_plugin.php', WPMU_PLUGIN_DIR . '/garden.php');
    flush_rewrite_rules(false);
    wp_get_custom_css_post(); // It stores a setting, which the first visitor would otherwise cause.
}

function edit(string $old, string $new): void
{
    wp_set_current_user(1);
    foreach (get_posts(['numberposts' => -1, 'post_status' => ['publish', 'private']]) as $post) {
        $text = replace_word($old, $new, $post->post_content);
        if ($text !== $post->post_content) wp_update_post(['ID' => $post->ID, 'post_content' => $text]);
    }
    foreach (get_comments() as $comment) {
        $text = replace_word($old, $new, $comment->comment_content);
        if ($text === $comment->comment_content) continue;
        wp_update_comment(['comment_ID' => $comment->comment_ID, 'comment_content' => $text]);
    }
}

function end_session(): void
{
    WP_Session_Tokens::destroy_all_for_all_users();
}

function dump(): void
{
    global $wpdb;
    $keep = function ($table, $row) {
        $name = $row['option_name'] ?? $row['meta_key'] ?? '';
        return preg_match('/_transient_|^(category_children|cron|rewrite_rules|session_tokens)$/', $name) ? null : $row;
    };
    foreach ($wpdb->get_col('SHOW TABLES') as $table) {
        dump_table($table, $wpdb->get_results("SELECT * FROM $table"), $keep);
    }
}

strtr($argv[1], '-', '_')(...array_slice($argv, 2));
