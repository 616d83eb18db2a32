<?php
// Fills and edits DokuWiki through its own functions.

require __DIR__ . '/content.php';

define('DOKU_INC', getenv('SITE_FOLDER') . '/www/');
define('NOSESSION', true);
$_SERVER['REMOTE_ADDR'] = '127.0.0.1';
$_SERVER['HTTP_HOST'] = substr(getenv('SITE_URL'), strlen('http://'));
$_SERVER['SERVER_PORT'] = parse_url(getenv('SITE_URL'), PHP_URL_PORT);
require DOKU_INC . 'inc/init.php';
$_SERVER['REMOTE_USER'] = getenv('SITE_USER');

function save(string $id, string $text): void
{
    saveWikiText($id, $text, 'edited');
    idx_addPage($id);
}

function topic(int $n): string
{
    $word = fn($place) => word($place, $n);
    $links = array_map(fn($to) => "  * [[topic$to|The {$word('list')} way to $to]]\n", neighbours($n));
    return "====== Topic $n ======\n\n" . prose($n) . "\n\n" . implode($links)
        . "\n^ Tool ^ Colour ^\n| Spade | {$word('table')} |\n"
        . "\n{{:{$word('image')}.png|A {$word('caption')} view}}\n"
        . "\n<code>\nwater --can {$word('code')}\n</code>\n"
        . "\n[[" . outside_link($n) . "|Seeds]] and [[talk:topic$n|comments]]\n";
}

function install(): void
{
    foreach (IMAGES as $name) write_image($name, mediaFN("$name.png"));
    $start = "====== Garden ======\n\n";
    for ($n = 1; $n <= TOPICS; $n++) {
        save("topic$n", first_draft($n));
        save("talk:topic$n", comment($n));
        $start .= "  * [[topic$n]]\n";
    }
    for ($n = 1; $n <= PRIVATE_PAGES; $n++) {
        save("private:shed$n", "====== Shed $n ======\n\n" . private_text($n));
        $start .= "  * [[private:shed$n]]\n";
    }
    save('start', $start);
    sleep(1); // A revision is named by its second.
    for ($n = 1; $n <= TOPICS; $n++) save("topic$n", topic($n));
}

function edit(string $old, string $new): void
{
    global $conf;
    $pages = [];
    search($pages, $conf['datadir'], 'search_allpages', ['skipacl' => true]);
    foreach (array_column($pages, 'id') as $id) {
        $text = replace_word($old, $new, rawWiki($id));
        if ($text !== rawWiki($id)) save($id, $text);
    }
}

// The login cookie holds the password under this key, and so outlives PHP's session.
function end_session(): void
{
    global $conf;
    array_map('unlink', [...glob("{$conf['metadir']}/_htcookiesalt2"), ...glob(getenv('TMPDIR') . '/sess_*')]);
}

strtr($argv[1], '-', '_')(...array_slice($argv, 2));
