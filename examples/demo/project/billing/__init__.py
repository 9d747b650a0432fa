from billing.shares import add_tip, split_evenly

__all__ = ["add_tip", "split_evenly"]
