<script lang="ts">
  import { Circle, CircleCheck, CircleDot } from 'lucide';

  import type { ChecklistItem } from '../bindings';
  import Icon from '../components/Icon.svelte';

  const { title, items }: { title: string; items: ChecklistItem[] } = $props();
  const ICONS = { waiting: Circle, current: CircleDot, done: CircleCheck };
</script>

{#if items.length > 0}
  <h3 class="caption">{title}</h3>
  <ol class="small">
    {#each items as { text, progress }, index (index)}
      <li class={['row', { muted: progress !== 'current' }]}>
        <Icon icon={ICONS[progress]} size={13} /><span class="visually-hidden">{progress}:</span>{text}
      </li>
    {/each}
  </ol>
{/if}

<style>
  h3 {
    margin: 10px 12px 2px;
  }
  li {
    position: relative;
    padding: 1px 12px;
  }
</style>
