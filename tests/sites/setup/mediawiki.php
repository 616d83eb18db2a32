<?php
// Fills, edits and dumps MediaWiki through its own classes.

use MediaWiki\MediaWikiServices;

require __DIR__ . '/content.php';
require '/usr/share/mediawiki/maintenance/Maintenance.php';

class Garden extends Maintenance
{
    public function execute()
    {
        $this->{strtr($this->getArg(0), '-', '_')}($this->getArg(1), $this->getArg(2));
        DeferredUpdates::doUpdates();
        MediaWikiServices::getInstance()->getJobRunner()->run([]);
    }

    private function administrator(): User
    {
        return User::newFromName(getenv('SITE_USER'));
    }

    private function page(Title $title): WikiPage
    {
        return MediaWikiServices::getInstance()->getWikiPageFactory()->newFromTitle($title);
    }

    private function save(string $title, string $text, ?User $author = null): void
    {
        $this->page(Title::newFromText($title))
            ->doUserEditContent(new WikitextContent($text), $author ?? $this->administrator(), 'edited');
    }

    private function topic(int $n): string
    {
        $word = fn($place) => word($place, $n);
        $links = array_map(fn($to) => "* [[Topic $to|The {$word('list')} way to $to]]\n", neighbours($n));
        return prose($n) . "\n\n" . implode($links)
            . "\n{| class=\"wikitable\"\n! Tool !! Colour\n|-\n| Spade || {$word('table')}\n|}\n"
            . "\n[[File:{$word('image')}.png|thumb|A {$word('caption')} view]]\n"
            . "\n<pre>water --can {$word('code')}</pre>\n"
            . "\n[" . outside_link($n) . " Seeds]\n";
    }

    private function install(): void
    {
        $files = MediaWikiServices::getInstance()->getRepoGroup()->getLocalRepo();
        foreach (IMAGES as $name) {
            write_image($name, $path = getenv('TMPDIR') . "/$name.png");
            $files->newFile("$name.png")->upload($path, 'uploaded', 'A view.', 0, false, false, $this->administrator());
        }
        // With a second author, the administrator is offered links that roll edits back.
        $gardener = User::createNew('Gardener');
        $start = '';
        for ($n = 1; $n <= TOPICS; $n++) {
            $this->save("Topic $n", first_draft($n));
            $this->save("Topic $n", $this->topic($n), $gardener);
            $this->save("Talk:Topic $n", comment($n), $gardener);
            $start .= "* [[Topic $n]]\n";
        }
        for ($n = 1; $n <= PRIVATE_PAGES; $n++) {
            $this->save("Shed $n", 'Empty.');
            $this->save("Shed $n", private_text($n));
            $start .= "* [[Shed $n]]\n";
        }
        $this->save('Main Page', $start);
    }

    private function edit(string $old, string $new): void
    {
        foreach ($this->getDB(DB_PRIMARY)->selectFieldValues('page', 'page_id') as $id) {
            $title = Title::newFromID($id);
            $before = $this->page($title)->getContent()->getText();
            $text = replace_word($old, $new, $before);
            if ($text !== $before) $this->save($title->getPrefixedText(), $text);
        }
    }

    private function end_session(): void
    {
        MediaWiki\Session\SessionManager::singleton()->invalidateSessionsForUser($this->administrator());
    }

    private function dump(): void
    {
        $database = $this->getDB(DB_PRIMARY);
        foreach ($database->listTables() as $table) {
            if (preg_match('/cache|^searchindex|^sqlite_|^(job|module_deps)$/', $table)) continue;
            // These columns say when a cache was last emptied.
            $stamps = array_flip(['page_touched', 'page_links_updated', 'user_touched']);
            dump_table($table, $database->select($table, '*'), fn($_, $row) => array_diff_key($row, $stamps));
        }
    }
}

$maintClass = Garden::class;
require RUN_MAINTENANCE_IF_MAIN;
