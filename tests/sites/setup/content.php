<?php
// What all three sites say. Each site's script puts it into that site's markup.

const TOPICS = 20;
const PRIVATE_PAGES = 6;

// Each of these words stands in one place only, so that an edit of it changes one known page.
// The keys are the numbers of the topics.
const WORDS = [
    'paragraph' => [1 => 'auburn'],
    'list' => [2 => 'birch'],
    'table' => [3 => 'cobalt'],
    'caption' => [4 => 'dahlia'],
    'code' => [5 => 'ember'],
    'comment' => [6 => 'fennel'],
    'image' => [7 => 'garnet'],
    'target' => [8 => 'hazel'],
];
// The names of the uploads. No page shows the last until an edit puts it there.
const IMAGES = ['plain', 'garnet', 'spare'];

function word(string $place, int $topic): string
{
    return WORDS[$place][$topic] ?? 'plain';
}

// The word comes last, where a list of excerpts does not show it.
function prose(int $topic): string
{
    return str_repeat("Bed $topic of the garden is dug in autumn, and sown when the frost is over. ", 5)
        . 'Its soil has a ' . word('paragraph', $topic) . ' colour.';
}

function first_draft(int $topic): string
{
    return "Bed $topic is still to be described.";
}

function comment(int $topic): string
{
    return 'I would plant something ' . word('comment', $topic) . " in bed $topic.";
}

function private_text(int $page): string
{
    return "The key to shed $page lies under the quince tree.";
}

// The topics that a topic links to.
function neighbours(int $topic): array
{
    return array_map(fn($step) => ($topic + $step - 1) % TOPICS + 1, [1, 2, 3, 4]);
}

function outside_link(int $topic): string
{
    return 'http://seeds.example/' . word('target', $topic);
}

function write_image(string $name, string $path): void
{
    $image = imagecreatetruecolor(64, 48);
    imagefill($image, 0, 0, crc32($name) & 0xffffff);
    imagepng($image, $path);
}

function replace_word(string $old, string $new, string $text): string
{
    return preg_replace('/\b' . preg_quote($old, '/') . '\b/', $new, $text);
}

// Prints every row, but for what `$keep` takes out of it or turns into null.
function dump_table(string $table, iterable $rows, callable $keep): void
{
    $lines = [];
    foreach ($rows as $row) {
        $row = $keep($table, (array)$row);
        if ($row === null) continue;
        $lines[] = "$table " . json_encode($row, JSON_INVALID_UTF8_SUBSTITUTE) . "\n";
    }
    sort($lines);
    echo implode($lines);
}
