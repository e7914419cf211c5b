package papi

// The parts of an MHAttrs, which papi.h separates with function-like macros.
const (
	kindBits        MHAttrs = 0x000f
	writeBits       MHAttrs = 0x00f0
	replacementBits MHAttrs = 0x0f00
	usageBits       MHAttrs = 0xf000
)

// CacheType is the part of Type that says what the cache holds.
func (cache CacheInfo) CacheType() MHAttrs { return cache.Type & kindBits }

// CacheWritePolicy is the part of Type that says whether the cache writes through or back.
func (cache CacheInfo) CacheWritePolicy() MHAttrs { return cache.Type & writeBits }

// CacheReplacementPolicy is the part of Type that says which line the cache evicts.
func (cache CacheInfo) CacheReplacementPolicy() MHAttrs { return cache.Type & replacementBits }

// CacheUsage is the part of Type that marks a TLB or a prefetch buffer.
func (cache CacheInfo) CacheUsage() MHAttrs { return cache.Type & usageBits }

// CacheType is the part of Type that says what the TLB translates.
func (tlb TLBInfo) CacheType() MHAttrs { return tlb.Type & kindBits }

// CacheWritePolicy is the part of Type that says whether the TLB writes through or back.
func (tlb TLBInfo) CacheWritePolicy() MHAttrs { return tlb.Type & writeBits }

// CacheReplacementPolicy is the part of Type that says which entry the TLB evicts.
func (tlb TLBInfo) CacheReplacementPolicy() MHAttrs { return tlb.Type & replacementBits }

// CacheUsage is the part of Type that marks a TLB or a prefetch buffer.
func (tlb TLBInfo) CacheUsage() MHAttrs { return tlb.Type & usageBits }
