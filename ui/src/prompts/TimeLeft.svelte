<!-- The time until the run's open prompt expires. -->
<script lang="ts">
  import type { Prompt } from '../bindings';
  import { formatMinutesSeconds } from '../format';
  import type { Run } from '../run/run.svelte';

  const { run, prompt }: { run: Run; prompt: Prompt } = $props();
  let now = $state(performance.now());

  $effect(() => {
    const timer = setInterval(() => (now = performance.now()), 1000);
    return () => clearInterval(timer);
  });
</script>

{formatMinutesSeconds(prompt.expires_in_ms - Math.max(0, now - run.promptedAt))}
