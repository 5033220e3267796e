import { Box } from 'ink';
import { memo, type ReactElement } from 'react';
import { t } from '../../model/language.ts';
import { accessBadge, installationLine } from '../../view/header.ts';
import { staleMark } from '../../view/health.ts';
import { faint, line, span, widthOf } from '../../view/line.ts';
import { Row } from '../components/lines.tsx';
import { useInstallation, useNow, useStore } from '../hooks/use-stores.ts';
import { usePane, useShell } from './contexts.ts';

/** Which installation this is, its health and how it is written to, then why it cannot be, or why the view is not current. */
export const Header = memo(function Header(): ReactElement {
  const { live, catalog, monitor } = useShell();
  const [{ width }, installation, now] = [usePane(), useInstallation(), useNow()];
  const access = useStore(live, (one) => one.access);
  const staleSince = useStore(live, ({ activity }) => activity.staleSince);
  const approvals = useStore(live, ({ activity }) => activity.sessions.filter(({ approval }) => approval).length);
  const health = useStore(monitor, (one) => one.health);
  const failure = useStore(catalog, (one) => one.failure);
  const badge = accessBadge(access);
  const room = width - widthOf(badge) - 2;
  // Files can be read without the gateway. Without files, everything on screen is as old as its last answer.
  const stale = !installation.can.readFiles && staleSince !== undefined && line(staleMark(staleSince, now), ' ');
  return (
    <Box flexDirection="column" flexShrink={0}>
      <Box justifyContent="space-between">
        <Row line={installationLine(installation, { ...health, approvals }, now, room)} width={room} />
        <Row line={badge} />
      </Box>
      {failure && <Row line={line(span(t`✗ Not current: ${failure.message}`, 'bad'))} />}
      {!failure && access.via === 'none' && access.code !== 'read-only' && (
        <Row line={line(stale, span(t`read-only: `, 'warn'), faint(access.reason))} />
      )}
    </Box>
  );
});
