<script lang="ts">
  import { CircleAlert, CircleCheck, CircleDot, CircleMinus, CircleX } from 'lucide';

  import type { Tone } from '../format';
  import Icon from './Icon.svelte';

  const { tone }: { tone: Tone } = $props();
  const ICONS = { success: CircleCheck, warning: CircleAlert, error: CircleX, accent: CircleDot, muted: CircleMinus };
</script>

<span class={tone}><Icon icon={ICONS[tone]} /></span>

<style>
  span {
    display: flex;
    flex: none;
  }
</style>
