import { type Hit, type Query, search } from '../../inspect/search/search.ts';
import { counted, percent } from '../../model/numbers.ts';
import { wrap } from '../../view/layout.ts';
import { faint, type Line, line } from '../../view/line.ts';
import { firstSkipped, hitLine, transcriptTitle } from '../../view/search.ts';
import { BlockView } from '../shell/block-view.ts';
import { type Loader, pendingLines } from '../shell/loader.ts';
import type { Motion, Pane, Shell, Viewport } from '../shell/pane.ts';

const MOST_HITS = 5000;

/** Text between slashes is a regular expression. */
function queryOf(typed: string): Query {
  const pattern = /^\/(.+)\/$/.exec(typed)?.[1];
  return { text: pattern ?? typed, isRegex: pattern !== undefined, limit: MOST_HITS };
}

/** Hits as they come in. It outlives its overlay, so that the operator can come back for the next one. */
export class SearchResults implements Pane {
  private readonly searches: string[] = [];
  private hits: Hit[] = [];
  private skipped: string[] = [];
  private readonly loader: Loader<true>;
  private readonly view = new BlockView(
    { count: () => this.hits.length, lines: (index, width) => this.hitLines(index, width) },
    'bar',
  );

  constructor(private readonly shell: Shell) {
    this.loader = shell.loader();
  }

  get selected(): Hit | undefined {
    return this.hits[this.view.cursor];
  }

  get hasSearched(): boolean {
    return this.searches.length > 0;
  }

  subtitle(): string {
    const { loading, progress = 0, value: isComplete, failure } = this.loader.current;
    const state = loading ? `${percent(progress)}, esc stops` : !isComplete && !failure && 'stopped';
    const count = `${this.hits.length === MOST_HITS ? 'the first ' : ''}${counted(this.hits.length, 'match', 'matches')}`;
    return [this.searches.at(-1), count, state].filter(Boolean).join(' · ');
  }

  lines(viewport: Viewport): Line[] {
    const { width, height } = viewport;
    const loaded = this.loader.current;
    const notes = firstSkipped(this.skipped).flatMap((one) => wrap(one, width));
    if (loaded.failure || (this.hits.length === 0 && !loaded.value)) notes.push(...pendingLines(loaded, width));
    else if (this.hits.length === 0) notes.push(line(faint('No transcript or archive holds that.')));
    return [...notes, ...this.view.lines({ ...viewport, height: height - notes.length })];
  }

  move(motion: Motion): void {
    this.view.move(motion);
  }

  back(): boolean {
    const { loading } = this.loader.current;
    this.loader.cancel();
    return loading;
  }

  close(): void {
    this.loader.cancel();
  }

  /** Resolves to whether a search was started. */
  async ask(): Promise<boolean> {
    const options = { label: 'search everything', help: 'any case; /pattern/ for a regex', history: this.searches };
    const typed = await this.shell.prompt(options);
    if (typed?.trim()) this.searchFor(typed);
    return Boolean(typed?.trim());
  }

  showSelected(): void {
    if (!this.selected) return;
    const { transcript, entryId, snippet } = this.selected;
    this.shell.showInHistory({ sessionKey: transcript.sessionKey, transcript, entryId, find: snippet.found.trim() });
  }

  private searchFor(typed: string): void {
    const [hits, skipped]: [Hit[], string[]] = [[], []];
    [this.hits, this.skipped] = [hits, skipped];
    this.view.select(0);
    this.loader.get({
      of: [this.searches.push(typed)],
      work: async (job) => {
        const sifting = { ...job, onSkipped: (message: string) => skipped.push(message) };
        for await (const batch of search(this.shell.installation, queryOf(typed), sifting)) {
          hits.push(...batch);
          this.shell.redraw();
        }
        return true;
      },
    });
  }

  private hitLines(index: number, width: number): Line[] {
    const hit = this.hits[index];
    if (!hit) return [];
    const isFirstOfItsTranscript = hit.transcript !== this.hits[index - 1]?.transcript;
    return [...(isFirstOfItsTranscript ? [transcriptTitle(hit.transcript, width)] : []), hitLine(hit, width)];
  }
}
