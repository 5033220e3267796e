import { type ReactElement, type ReactNode, useMemo, useState } from 'react';
import { t } from '../../model/language.ts';
import { searchable } from '../../model/words.ts';
import { highlight } from '../../view/highlight.ts';
import { jsonLines } from '../../view/json.ts';
import { type Line, plainText } from '../../view/line.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions } from '../keys/use-actions.ts';
import { usePane, useShell } from '../shell/contexts.ts';
import type { Page } from '../shell/use-navigation.ts';
import { Panel } from './panel.tsx';
import { ScrollList } from './scroll-list.tsx';
import { useScrollList } from './use-scroll-list.ts';

/** Wide enough that copied text is not wrapped. */
const COPY_WIDTH = 10_000;

type LayOut = (width: number) => Line[];

/** Turns what the operator looks for into the words of the page. */
type Reword = (typed: string) => Promise<string>;

interface Reading {
  sought: string;
  find(): Promise<void>;
  findNext(direction: 1 | -1): void;
  copy(): Promise<void>;
}

export const asCopied = (lines: Line[]): string =>
  lines.map((one) => plainText(one).trimEnd().replace(/ ?─+$/, '')).join('\n');

export const whyNoFind = ({ sought }: { sought: string }): string | undefined =>
  sought ? undefined : t`Find something with / first.`;

export const PAGE_ACTIONS: readonly Action<Reading>[] = [
  { id: 'find', keys: ['/'], label: t`Find on the page`, hint: t`find`, run: ({ find }) => find() },
  { id: 'find-next', keys: ['n'], label: t`Next match`, disabledReason: whyNoFind, run: ({ findNext }) => findNext(1) },
  {
    id: 'find-previous',
    keys: ['N'],
    label: t`Previous match`,
    disabledReason: whyNoFind,
    run: ({ findNext }) => findNext(-1),
  },
  { id: 'copy', keys: ['c'], label: t`Copy the page`, hint: t`copy`, run: ({ copy }) => copy() },
];

/** Text that can be scrolled, searched and copied. `children` stand under it. */
export function TextPage({
  layOut,
  reword,
  children,
}: {
  layOut: LayOut;
  reword?: Reword;
  children?: ReactNode;
}): ReactElement {
  const shell = useShell();
  const { width, title } = usePane();
  const [sought, setSought] = useState('');
  const lines = useMemo(() => layOut(width), [layOut, width]);
  const numbers = useMemo(() => [...lines.keys()], [lines]);
  const list = useScrollList({ items: numbers, style: 'none', lines: (at) => [highlight(lines[at] ?? [], sought)] });

  function goTo(text: string, direction: 1 | -1, from: number): void {
    const hits = numbers.filter((at) => searchable(plainText(lines[at] ?? [])).includes(searchable(text)));
    const hit =
      direction > 0 ? (hits.find((at) => at >= from) ?? hits[0]) : (hits.findLast((at) => at <= from) ?? hits.at(-1));
    if (hit === undefined) shell.notify(t`"${text}" is not on this page.`, 'warn');
    else list.select(hit);
  }

  useActions(PAGE_ACTIONS, {
    sought,
    async find() {
      const typed = (await shell.prompt({ label: t`find` })) ?? '';
      const text = typed && reword ? await shell.loads.track(reword(typed)) : typed;
      setSought(text);
      if (text) goTo(text, 1, list.cursor);
    },
    findNext: (direction) => goTo(sought, direction, list.cursor + direction),
    copy: () => shell.copy(asCopied(layOut(COPY_WIDTH)), title),
  });
  return (
    <Panel>
      <ScrollList list={list} flexGrow={0} flexBasis={lines.length} />
      {children}
    </Panel>
  );
}

export const textPage = (title: string, layOut: LayOut, reword?: Reword): Page => ({
  title,
  element: <TextPage layOut={layOut} reword={reword} />,
});

export const jsonPage = (title: string, value: unknown): Page => textPage(title, (width) => jsonLines(value, width));
