import { Box } from 'ink';
import { memo, type ReactElement } from 'react';
import { withTilde } from '../../view/format.ts';
import { faint, joined, line, span, strong, textWidth, widthOf } from '../../view/line.ts';
import { Row } from '../components/lines.tsx';
import { useInstallation, useStore } from '../hooks/use-stores.ts';
import { usePane, useShell } from './contexts.ts';

/** The end of a path says more than its start. */
const shortened = (path: string, width: number): string =>
  textWidth(path) <= width ? path : `…${[...path].slice(-Math.max(1, width - 1)).join('')}`;

/** Which installation this is and how it is written to, then why it cannot be, or why the view is not current. */
export const Header = memo(function Header(): ReactElement {
  const { live, catalog } = useShell();
  const { width } = usePane();
  const { paths, storage, profile, sources, options, can } = useInstallation();
  const access = useStore(live, (one) => one.access);
  const failure = useStore(catalog, (one) => one.failure);
  const facts = joined([
    storage,
    `rules ${profile.name}`,
    options.overlays?.length ? span('--set', 'warn') : undefined,
  ]);
  const badge = line(
    faint('writes: '),
    access.via === 'none' ? span('none ○', 'warn') : span(`${access.via} ●`, 'good'),
  );
  const place = can.readFiles ? withTilde(paths.stateDir, paths.home) : (sources[0]?.location ?? '');
  const room = width - widthOf(facts) - widthOf(badge) - 'clawscope   ·  '.length;
  const title = line(strong('clawscope'), '  ', joined([room > 4 && shortened(place, room), facts]));
  return (
    <Box flexDirection="column" flexShrink={0}>
      <Box justifyContent="space-between">
        <Row line={title} width={width - widthOf(badge) - 1} />
        <Row line={badge} />
      </Box>
      {failure && <Row line={line(span(`✗ Not current: ${failure.message}`, 'bad'))} />}
      {!failure && access.via === 'none' && access.code !== 'read-only' && (
        <Row line={line(span('read-only: ', 'warn'), faint(access.reason))} />
      )}
    </Box>
  );
});
