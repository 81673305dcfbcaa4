import tensorflow as tf
from tensorflow.keras import Model
from tensorflow.keras.layers import Dot, Embedding


class BaseRecommender(Model):
    def __init__(self, num_users, num_items, dim):
        super().__init__()
        self.num_items = num_items
        self.users = Embedding(num_users, dim)
        self.items = Embedding(num_items, dim)


class MatrixFactorization(BaseRecommender):
    def call(self, inputs):
        user_vectors = self.users(inputs["user"])
        item_vectors = self.items(inputs["item"])
        return tf.squeeze(Dot(axes=1)([user_vectors, item_vectors]), axis=-1)

    @tf.function
    def recommend(self, user, seen, k=3):
        scores = tf.linalg.matvec(self.items.embeddings, self.users(user))
        scores = tf.where(seen, -1e9, scores)
        return tf.math.top_k(scores, k).indices
